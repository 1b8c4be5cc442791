# For BenchmarkTenTimesTheJob: the parameters without which a policy would have nothing to do.
# $REGISTRY is a registry on loopback that has no images.
admissiond:
  policies:
    registries: {params: {allowed: [$REGISTRY/shop]}}
    required_meta: {params: {keys: [owner, tier]}}
    priority: {params: {max: 10, types: {}}}
    quota: {params: {cpu: 400000, memory: 1000000, count: 1000}}
    protected: {params: {jobs: [shop]}}
    freeze: {params: {windows: [{from: "2000-01-01", until: "2200-01-01"}]}}
    inject_meta: {params: {fill: {tier: standard}}}
    sidecar: {params: {task: {Name: agent, Driver: docker, Config: {image: "$REGISTRY/shop/agent:1.0"}}}}
  signatures:
    plain_http: [$REGISTRY]
    cosign:
      release: |
        -----BEGIN PUBLIC KEY-----
        MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEcMFowtwv+AYfuyubmC87UM40ba0+
        JhfewV1SI7LZ8GoVjzjpCObKYt6SH2SVTBhnnH4ElT/OV5vZ/8WAmF273g==
        -----END PUBLIC KEY-----
