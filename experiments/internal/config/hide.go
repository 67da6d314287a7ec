package config

// Hide is data.hide.
type Hide struct {
	Views float64 `option:"views" help:"the share of the (row, view) pairs to hide; every row keeps at least one view" min:"0" below:"1"`
	Cells float64 `option:"cells" help:"the chance that each other cell is hidden" min:"0" below:"1"`
}
