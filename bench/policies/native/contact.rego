package contact

deny contains {"msg": "the job names nobody to call", "path": ["Meta", "contact"]} if not input.job.Meta.contact
