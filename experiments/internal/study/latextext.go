package study

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/harmonium/harmonium/internal/text"
)

// A character that plain LaTeX has no command for goes through this macro. It is set as it is if the engine
// reads Unicode or the document has declared it, and otherwise as its code point, so that nothing stops pdfLaTeX.
// Its arguments are the character, its code point, and the font encoding that would have it.
const (
	rareCharacter           = `\harmoniumchar`
	rareCharacterDefinition = `\providecommand{\harmoniumchar}[3]{\ifdefined\Umathchar#1\else` +
		`\ifcsname u8:\detokenize{#1}\endcsname{\fontencoding{#3}\selectfont#1}\else{\scriptsize[U+#2]}\fi\fi}%` + "\n"
)

// latexSymbols spells the characters that need a command. Braces keep a leading [ or * from being read as
// an argument of the \\ before it.
var latexSymbols = func() map[string]string {
	symbols := map[string]string{
		`\`: `\textbackslash{}`, "&": `\&`, "%": `\%`, "$": `\$`, "#": `\#`, "_": `\_`, "{": `\{`, "}": `\}`,
		"~": `\textasciitilde{}`, "^": `\textasciicircum{}`, "<": `\textless{}`, ">": `\textgreater{}`, "|": `\textbar{}`,
		"[": "{[}", "]": "{]}", "*": "{*}", "`": "{`}", `"`: `\texttt{\char34}`,
		"ß": `\ss{}`, "æ": `\ae{}`, "Æ": `\AE{}`, "œ": `\oe{}`, "Œ": `\OE{}`, "ø": `\o{}`, "Ø": `\O{}`, "ł": `\l{}`, "Ł": `\L{}`, "ı": `\i{}`,
		"–": `\textendash{}`, "—": `\textemdash{}`, "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "…": `\dots{}`,
	}
	const mathematics = `α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ϑ\vartheta ι\iota κ\kappa λ\lambda μ\mu µ\mu
		ν\nu ξ\xi οo π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega
		ΑA ΒB Γ\Gamma Δ\Delta ∆\Delta ΕE ΖZ ΗH Θ\Theta ΙI ΚK Λ\Lambda ΜM ΝN Ξ\Xi ΟO Π\Pi ΡP Σ\Sigma ΤT Υ\Upsilon Φ\Phi ΧX Ψ\Psi Ω\Omega
		±\pm ×\times ÷\div ·\cdot −- ≤\leq ≥\geq ≠\neq ≈\approx ∼\sim ∝\propto ∞\infty √\surd ∂\partial ∇\nabla ∈\in ‖\| ℓ\ell
		→\rightarrow ←\leftarrow ↔\leftrightarrow ↑\uparrow ↓\downarrow †\dagger °^\circ ′^\prime ⁻^- ⁺^+
		⁰^0 ¹^1 ²^2 ³^3 ⁴^4 ⁵^5 ⁶^6 ⁷^7 ⁸^8 ⁹^9 ₀_0 ₁_1 ₂_2 ₃_3 ₄_4 ₅_5 ₆_6 ₇_7 ₈_8 ₉_9`
	for _, entry := range strings.Fields(mathematics) {
		character := string([]rune(entry)[0])
		symbols[character] = "$" + strings.TrimPrefix(entry, character) + "$"
	}
	return symbols
}()

// latexAccents holds the commands for the combining marks that LaTeX's default fonts have.
var latexAccents = map[rune]string{
	'\u0300': "`", '\u0301': "'", '\u0302': "^", '\u0303': "~", '\u0304': "=", '\u0306': "u", '\u0307': ".",
	'\u0308': `"`, '\u030a': "r", '\u030b': "H", '\u030c': "v", '\u0323': "d", '\u0327': "c",
}

// escapeLaTeX makes any text safe for pdfLaTeX, XeLaTeX and LuaLaTeX, with no package.
func escapeLaTeX(label string) string {
	var out strings.Builder
	for _, character := range text.Characters(strings.ToValidUTF8(label, "\ufffd")) {
		out.WriteString(spellCharacter(character))
	}
	return strings.ReplaceAll(strings.ReplaceAll(out.String(), "--", "-{}-"), "--", "-{}-") // Hyphens would join into a dash.
}

func spellCharacter(character string) string {
	if symbol, ok := latexSymbols[character]; ok {
		return symbol
	}
	parts := []rune(norm.NFD.String(character))
	base := parts[0]
	switch {
	case unicode.IsSpace(base) || unicode.IsControl(base):
		return " "
	case base <= unicode.MaxASCII && len(parts) == 1:
		return character
	case base <= unicode.MaxASCII && unicode.IsLetter(base) && len(parts) == 2 && latexAccents[parts[1]] != "":
		return fmt.Sprintf(`\%s{%c}`, latexAccents[parts[1]], base)
	}
	var out string
	for _, r := range character {
		switch {
		case r <= unicode.MaxASCII:
			out += spellCharacter(string(r))
		case unicode.In(r, unicode.Latin, unicode.Common):
			out += fmt.Sprintf("%s{%c}{%04X}{T1}", rareCharacter, r, r)
		default:
			out += fmt.Sprintf(`%s{%c}{%04X}{\encodingdefault}`, rareCharacter, r, r)
		}
	}
	return out
}
