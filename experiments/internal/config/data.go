package config

// Data is the data section.
type Data struct {
	Views []View `option:"views" help:"the views; with generate or bundle, settings for the views that those supply"`
}

// View is one entry of data.views.
type View struct {
	Name          string `option:"name,required" help:"an identifier, by which formulas and -view know the view"`
	HarmoniumView `option:",inline" for:"efh,dwh,mvh,sa-mvh,energy"`
}
