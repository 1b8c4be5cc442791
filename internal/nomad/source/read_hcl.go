package source

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// An hclReader builds an outline from the tokens of HCL's own scanner.
//
// HCL's parser is not fit for a stranger's text: it recurses without limit, even
// on a row of "!", and takes quadratic time in the lines of a heredoc. Nor does
// its tree tell which part of a malformed file is secret.
//
// The methods return false or nil at the first fault, with the faulty token next.
type hclReader struct {
	masker
	tokens []token // ends with TokenEOF
	last   int     // where the token last taken ends
	depth  int
}

// readHCL returns the outline of text, or nil if it is malformed, and its secrets in any case.
func readHCL(text string) (*node, []span) {
	pieces := countPieces(text)
	if pieces > maxPieces || strings.HasPrefix(text, byteOrderMark) {
		return nil, []span{{0, len(text)}}
	}
	r := hclReader{masker: masker{text: text}, tokens: scan(make([]token, 0, pieces), text)}
	file := &node{form: block}
	if r.body(file, hclsyntax.TokenEOF) {
		return file, r.secrets()
	}
	fault := r.peek()
	if fault.Type == hclsyntax.TokenCBrace && r.depth == 0 {
		r.closedEarly(r.last)
	}
	r.giveUp(fault.from)
	return nil, r.secrets()
}

// peek returns the next token that is not a comment. One that ends its line counts as the newline.
func (r *hclReader) peek() *token {
	for r.tokens[0].Type == hclsyntax.TokenComment {
		comment := &r.tokens[0]
		if r.inSecret {
			r.hide(r.spanOf(comment))
		}
		if comment.to > len(r.text) || r.text[comment.to-1] == '\n' {
			comment.Type = hclsyntax.TokenNewline
		} else {
			r.tokens = r.tokens[1:]
		}
	}
	return &r.tokens[0]
}

func (r *hclReader) at(kind hclsyntax.TokenType) bool { return r.peek().Type == kind }

// start returns where the next token starts.
func (r *hclReader) start() int { return r.peek().from }

// take moves past the next token, which must not be TokenEOF.
func (r *hclReader) take() *token {
	next := r.peek()
	r.tokens = r.tokens[1:]
	if next.Type != hclsyntax.TokenNewline {
		r.last = r.spanOf(next).to
	}
	return next
}

func (r *hclReader) accept(kind hclsyntax.TokenType) bool {
	found := r.at(kind)
	if found {
		r.take()
	}
	return found
}

func (r *hclReader) skipNewlines() {
	for r.at(hclsyntax.TokenNewline) {
		r.take()
	}
}

// spanOf leaves out the line ending that some tokens include.
func (r *hclReader) spanOf(t *token) span {
	return span{t.from, t.from + len(strings.TrimRight(r.textOf(t), "\r\n"))}
}

func (r *hclReader) textOf(t *token) string { return r.text[t.from:min(t.to, len(r.text))] }

// body reads attributes and blocks into n, up to but not including end.
func (r *hclReader) body(n *node, end hclsyntax.TokenType) bool {
	for {
		r.skipNewlines()
		r.understood = r.start()
		if r.at(end) {
			return true
		}
		if !r.at(hclsyntax.TokenIdent) {
			return false
		}
		from, name := r.start(), r.textOf(r.take())
		key, wasInSecret := span{from, r.last}, r.inSecret
		var member *node
		if r.accept(hclsyntax.TokenEqual) {
			r.enter(name)
			member = r.value(inBlock)
		} else {
			name, member = r.block(name, from)
		}
		if member == nil {
			return false
		}
		r.inSecret = wasInSecret
		member.whole.from, member.key, member.parent = from, key, n
		n.add(name, member)
	}
}

// block reads what follows a block's type, and returns the name that the block goes by.
func (r *hclReader) block(name string, from int) (string, *node) {
	n := &node{form: block}
	for r.at(hclsyntax.TokenIdent) || r.at(hclsyntax.TokenOQuote) {
		n.lastLabel.from = r.start()
		label, ok := r.word()
		if !ok {
			return "", nil
		}
		n.labels, n.lastLabel.to = append(n.labels, label), r.last
	}
	if name == "dynamic" && len(n.labels) == 1 {
		name, n.form, n.labels = n.labels[0], dynamic, nil
	}
	n.whole = span{from, r.last}
	n.marked, n.value.from = n.whole, r.start()
	if r.depth >= maxDepth || !r.accept(hclsyntax.TokenOBrace) {
		return "", nil
	}
	r.enter(name)
	r.depth++
	if !r.body(n, hclsyntax.TokenCBrace) {
		return "", nil
	}
	r.depth--
	r.take()
	n.value.to = r.last
	return name, n
}

// word reads a bare name or a string without interpolation. Otherwise it takes nothing.
func (r *hclReader) word() (string, bool) {
	if r.at(hclsyntax.TokenIdent) {
		return r.textOf(r.take()), true
	}
	if !r.at(hclsyntax.TokenOQuote) {
		return "", false
	}
	var text strings.Builder
	end := 1
	for ; r.tokens[end].Type == hclsyntax.TokenQuotedLit; end++ {
		part := r.textOf(&r.tokens[end])
		if strings.ContainsAny(part, `\$%`) { // a bad escape is Nomad's to report
			part, _ = hclsyntax.ParseStringLiteralToken(hclsyntax.Token{Type: hclsyntax.TokenQuotedLit, Bytes: []byte(part)})
		}
		text.WriteString(part)
	}
	if r.tokens[end].Type != hclsyntax.TokenCQuote {
		return "", false
	}
	r.tokens = r.tokens[end:]
	r.take()
	return text.String(), true
}
