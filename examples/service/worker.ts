import { interpolate, jsonencode, type ProviderHandle, type Resource } from "tufa";

interface WorkerSettings {
  readonly name: string;
  readonly job: string;
  readonly files: Resource<"hashicorp/aws", "aws_s3_bucket">;
}

const policy = (...statements: object[]) => jsonencode({ Version: "2012-10-17", Statement: statements });

/** A topic for a job's results, and a role that may publish there and work in the job's own folder of the bucket. */
export function worker(aws: ProviderHandle<"hashicorp/aws">, { name, job, files }: WorkerSettings) {
  const results = aws.resource("aws_sns_topic", "results", { name: `${name}-${job}` });
  const role = aws.resource("aws_iam_role", "worker", {
    name: `${name}-${job}`,
    assume_role_policy: policy({
      Effect: "Allow",
      Action: "sts:AssumeRole",
      Principal: { Service: "lambda.amazonaws.com" },
    }),
  });
  aws.resource("aws_iam_role_policy", "worker", {
    name: "work",
    role: role.id,
    policy: policy(
      { Effect: "Allow", Action: "sns:Publish", Resource: results.arn },
      { Effect: "Allow", Action: ["s3:GetObject", "s3:PutObject"], Resource: interpolate`${files.arn}/${job}/*` },
    ),
  });
  return { topic: results.arn };
}
