package main

import "fmt"

type schemaCommand struct {
	orchestratorFlag
	Dialect string `enum:"native,nacp" default:"native" help:"Whose input to describe: ${enum}."`
}

func (c *schemaCommand) Run() error {
	model := orchestrators[c.Orchestrator].model
	export := model.InputSchema
	if c.Dialect == "nacp" {
		export = model.NACPInputSchema
	}
	schema, err := export()
	if err == nil {
		_, err = fmt.Printf("%s\n", schema)
	}
	return err
}
