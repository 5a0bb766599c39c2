package render

import (
	_ "embed"
	"html/template"
	"io"
	"sync"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = sync.OnceValue(func() *template.Template {
		style := func() template.CSS { return template.CSS(pageStyle) }
		return template.Must(template.New("page").Funcs(template.FuncMap{"style": style}).Parse(pageSource))
	})
)

// HTML writes the document as one page that needs no network and no script.
func (d Document) HTML(w io.Writer) error { return pageTemplate().Execute(w, d) }
