package runner

func (r *run) writeReport() error { return nil }
