// Configurations for the AWS provider. Planning them calls no API.

export const REGIONS = ["us-east-1", "us-west-2", "eu-west-1", "eu-north-1", "ap-south-1", "ca-central-1"];
export const RESOURCES_A_STACK = 10;

export function awsProvider(index: number, alias?: string, more = ""): string {
  return `
provider "aws" {
  ${alias ? `alias = "${alias}"` : ""}
  ${more}
  region                      = "${REGIONS[index % REGIONS.length]}"
  access_key                  = "bench"
  secret_key                  = "bench"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
`;
}

export function aliasedQueue(index: number): string {
  return `${awsProvider(index, `region${index}`)}
resource "aws_sqs_queue" "jobs${index}" {
  provider = aws.region${index}
  name     = "jobs-${index}"
}
`;
}

export function awsStack(index: number): string {
  const name = `app${index}`;
  return `
resource "aws_vpc" "${name}" {
  cidr_block = "10.${index % 256}.0.0/16"
  tags       = { Name = "${name}" }
}
resource "aws_subnet" "${name}" {
  vpc_id     = aws_vpc.${name}.id
  cidr_block = cidrsubnet(aws_vpc.${name}.cidr_block, 4, 2)
}
resource "aws_internet_gateway" "${name}" {
  vpc_id = aws_vpc.${name}.id
}
resource "aws_route_table" "${name}" {
  vpc_id = aws_vpc.${name}.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.${name}.id
  }
}
resource "aws_security_group" "${name}" {
  name   = "${name}"
  vpc_id = aws_vpc.${name}.id
  dynamic "ingress" {
    for_each = [80, 443, 5432]
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = [aws_subnet.${name}.cidr_block]
    }
  }
}
resource "aws_s3_bucket" "${name}" {
  bucket = "${name}-assets"
}
resource "aws_sqs_queue" "${name}" {
  name = "${name}-jobs"
}
resource "aws_cloudwatch_log_group" "${name}" {
  name              = "/${name}"
  retention_in_days = 30
}
resource "aws_dynamodb_table" "${name}" {
  name         = "${name}-sessions"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "token"
  attribute {
    name = "token"
    type = "S"
  }
}
resource "aws_iam_role" "${name}" {
  name = "${name}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}
`;
}
