package report

import (
	"encoding/json"
	"io"

	diag "github.com/admissiond/admissiond/errors"
)

func writeJSON[Document diag.Report | sarifLog](w io.Writer, document Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
