package cost_centre

mutate contains {"op": "default", "path": ["Meta", "cost_centre"], "value": "shared"}
