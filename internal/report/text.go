package report

import (
	"fmt"
	"io"

	diag "github.com/admissiond/admissiond/errors"
)

func writeText(w io.Writer, r diag.Report, color bool) error {
	if r.Empty() {
		return nil
	}
	_, err := fmt.Fprintln(w, r.Text(diag.Style{Color: color}))
	return err
}
