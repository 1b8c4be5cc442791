package contact

errors contains "the job names nobody to call" if not input.job.Meta.contact
