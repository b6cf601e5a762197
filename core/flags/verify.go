package flags

import "errors"

// Verification says which classes are verified.
type Verification uint8

// The choices of -Xverify.
const (
	VerifyOutsideJDK Verification = iota
	VerifyNone
	VerifyAll
)

func (p *parser) chooseVerification(text string) error {
	switch text {
	case "remote":
		return set(&p.Verification, VerifyOutsideJDK)
	case "none":
		return set(&p.Verification, VerifyNone)
	case "all", "":
		return set(&p.Verification, VerifyAll)
	default:
		return errors.New("expected none, remote or all")
	}
}
