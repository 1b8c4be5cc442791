rules:
  # Each test file has one helper that runs its policy with an input and parameters.
  # These two rules take that helper for production code.
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  style:
    external-reference:
      ignore:
        files: ["*_test.rego"]
  imports:
    unresolved-reference:
      # Regal reads no data.yaml. data.example is a policy that one test makes up.
      except-paths: [data.admissiond, data.admissiond.*, data.example.defaults]
