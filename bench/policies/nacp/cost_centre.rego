package cost_centre

patch contains {"op": "add", "path": "/Meta/cost_centre", "value": "shared"} if not input.job.Meta.cost_centre
