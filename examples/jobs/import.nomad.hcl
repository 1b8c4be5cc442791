# No policy objects to this job, but Nomad does, in lists within lists.
job "import" {
  type = "batch"

  meta {
    owner = "finance"
  }

  group "ledger" {
    task "load" {
      driver = "raw_exec"

      config {
        command = "/bin/date"
      }

      resources {
        cpu = -5
      }
    }
  }
}
