package report

// WriteRun writes a run's figures into its folder.
func WriteRun(dir string, r *Run) error {
	out := &folder{dir: dir}
	if r.Findings != nil {
		drawFilters(out, r)
	}
	return out.err
}
