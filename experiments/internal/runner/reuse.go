package runner

import (
	"context"
	"encoding/json"
	"os"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/experiments/internal/splits/reuse"
)

// reused returns what create would, perhaps from another run of the same study.
func (r *run) reused(ctx context.Context, create func(data.Env) (*splits.Set, error)) (*splits.Set, error) {
	env := r.env()
	if dir := os.Getenv(reuse.Variable); dir != "" {
		if key, err := r.dataKey(); err == nil { // If not, create explains what is wrong with the files.
			return reuse.Get(ctx, dir, key, env.Warn, func(warn func(string)) (*splits.Set, error) {
				env.Warn = warn
				return create(env)
			})
		}
	}
	return create(env)
}

// dataKey hashes all that the rows depend on before they are split and preprocessed.
func (r *run) dataKey() (string, error) {
	// Resolving changes the paths in place, so it is done on a copy.
	copied, err := config.Parse(r.file.Path, config.Marshal(r.file.Config))
	if err != nil {
		return "", err
	}
	request, generator := requestOf(&copied.Data, r.env()), copied.Data.Generate
	settings := []any{copied.Elements(), request.Views, request.Labels, request.Covariates, request.Bundle}
	if generator.Part != nil {
		settings = []any{copied.Elements(), copied.Seed, string(config.Marshal(&config.Config{Data: config.Data{Generate: generator}}))}
	}
	asWritten, err := json.Marshal(settings)
	if err == nil {
		err = request.Resolve()
	}
	var paths []string
	(&config.Config{Data: copied.Data}).MapPaths(func(path string) string {
		if err == nil {
			path, err = r.env().Find(path)
			paths = append(paths, path)
		}
		return path
	})
	if err != nil {
		return "", err
	}
	return reuse.Key(asWritten, paths)
}

func requestOf(section *config.Data, env data.Env) data.Request {
	request := data.Request{Labels: section.Labels, Covariates: section.Covariates, Bundle: section.Bundle, Env: env}
	for _, v := range section.Read() {
		view := data.View{Name: v.Name, Shape: v.Shape, Pictures: v.PictureOptions}
		view.Train, view.Validation, view.Test, view.Unlabeled = v.Train.File(), v.Validation.File(), v.Test.File(), v.Unlabeled.File()
		view.OwnSteps.Validation, view.OwnSteps.Test = v.Validation.Steps() != nil, v.Test.Steps() != nil
		view.OwnSteps.Unlabeled = len(v.Unlabeled.Steps())+len(v.Train.Steps()) > 0
		request.Views = append(request.Views, view)
	}
	return request
}
