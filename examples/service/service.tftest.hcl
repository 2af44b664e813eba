mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "123456789012" }
  }
}

run "each_job_gets_a_worker" {
  variables {
    jobs = ["crop"]
  }
  assert {
    condition     = module.worker["crop"].aws_iam_role.worker.name == "thumbnails-default-crop"
    error_message = "The role is not named after its job."
  }
}
