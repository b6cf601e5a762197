// Package style holds what weft's pages have in common.
package style

import _ "embed" // for the style sheet

// Base sets the colours, light and dark, the type and the row of totals.
//
//go:embed base.css
var Base string
