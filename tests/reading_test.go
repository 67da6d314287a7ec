package tests

import (
	"strings"
	"testing"
)

func TestASavedModelReadsAsItsRunDid(t *testing.T) {
	for name, c := range map[string]struct{ train, view, fresh, want, warning string }{
		"indices from 0": {"1 0:1 2:3\n0 1:2\n", "train: x", "0 1:7\n", "\n0,7,0\n", ""},
		"time stamps":    {"1700000001\n1700000005\n", "train: x, preprocess: [standardize]", "1700000004\n", "\n0.5\n", ""},
		"bytes":          {"0,200\n255,10\n", "train: {path: x, header: false}", "\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02\x33\xff", "\n51,255\n", "rescaled"},
		"another unit":   {"1.5,2\n3,1\n", "train: x", "1500,2000\n", "\n1500,2000\n", "view v: the new rows run from 1500 to 2000"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write("x", c.train)
			d.write("fresh", c.fresh)
			d.write("e.yaml", "precision: float32\ndata: {views: [{name: v, "+c.view+"}]}\nmodel: {type: raw}\noutput: {report: false}\n")
			d.succeed("run -config e.yaml -out run")
			said := d.succeed("encode -quiet -model run -view v=fresh -o f.csv").stderr
			d.mentions(d.read("f.csv"), c.want)
			if !strings.Contains(said, c.warning) || c.warning == "" && said != "" {
				t.Errorf("encode said %q, want %q", said, c.warning)
			}
		})
	}
}
