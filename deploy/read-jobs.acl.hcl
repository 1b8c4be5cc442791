# All that the proxy's own token needs: to read the job that a scale, revert or dispatch acts on.
namespace "*" {
  capabilities = ["read-job"]
}
