import { defineModule } from "tufa";

export default defineModule({
  // platform.mjs adds the bucket and each tenant's key.
  backend: { type: "s3", use_lockfile: true, use_path_style: true },
  providers: { aws: { source: "hashicorp/aws" } },
  variables: { tenant: { type: "string" }, days: { type: "number", description: "How long logs are kept." } },
  run({ providers: { aws }, vars: { tenant, days } }) {
    const events = aws.resource("aws_sns_topic", "events", { name: `tenant-${tenant}` });
    aws.resource("aws_cloudwatch_log_group", "logs", { name: `/tenants/${tenant}`, retention_in_days: days });
    return { events: events.arn };
  },
});
