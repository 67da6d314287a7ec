package cli

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/configs"
	"github.com/harmonium/harmonium/experiments/internal/config"
)

// validator judges YAML text by the schema, with an independent library.
func validator(t *testing.T) func(text string) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

func TestTheSchemaAcceptsEveryShippedConfig(t *testing.T) {
	validate, seen := validator(t), 0
	err := fs.WalkDir(configs.Files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".yaml") {
			return err
		}
		seen++
		text, _ := configs.Files.ReadFile(path)
		file, err := config.Read("../../configs/" + path)
		if err != nil {
			return err
		}
		for _, form := range []string{string(text), string(config.Marshal(file.Config))} {
			if err := validate(form); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Fatalf("%d configs, %v", seen, err)
	}
}

func TestTheSchemaAndTheValidatorRefuseAlike(t *testing.T) {
	validate := validator(t)
	for _, slip := range []string{
		"train: {epocs: 3}", "train: {epochs: -1}", "model: {hidden: 2.7}", "model: {type: rmb}", "precision: half",
		"evaluate: [{type: knn, kernel: linear}]", "evaluate: [forest]", "train: {optimizer: {type: adam, rate: fast}}", "train: {checkpoint: 30}",
	} {
		text := "data: {generate: digits}\n" + slip
		if _, err := config.Parse("c.yaml", []byte(text)); err == nil || validate(text) == nil {
			t.Errorf("%s: the validator says %v, and the schema %v", slip, err, validate(text))
		}
	}
}
