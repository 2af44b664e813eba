import { defineModule } from "tufa";
import { worker } from "./worker.ts";

// An emulator has one host name, and S3 would otherwise put the bucket or the account before it.
const emulation = process.env.AWS_ENDPOINT_URL
  ? { s3_use_path_style: true, skip_requesting_account_id: true, skip_credentials_validation: true }
  : {};

export default defineModule({
  providers: {
    aws: { source: "hashicorp/aws", config: (vars) => ({ region: vars.region, ...emulation }) },
  },
  variables: {
    region: { type: "string", default: "us-east-1" },
    jobs: { type: "list(string)", default: ["resize", "watermark"], description: "Each gets a worker." },
  },
  run({ providers: { aws }, vars, workspace, component }) {
    const { account_id } = aws.data("aws_caller_identity", "me", {});
    const name = `thumbnails-${workspace}`;
    // A bucket's name must be unique among all accounts.
    const files = aws.resource("aws_s3_bucket", "files", { bucket: account_id.apply((id) => `${name}-${id}`) });
    const topics = vars.jobs.map((job) => {
      const { topic } = component("worker", () => worker(aws, { name, job, files }), { key: job });
      return [job, topic] as const;
    });
    return { bucket: files.bucket, topics: Object.fromEntries(topics) };
  },
});
