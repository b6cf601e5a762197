package flags

import "errors"

// Sharing says whether the start-up cache is used.
type Sharing uint8

// The values of -Xshare.
const (
	ShareAuto Sharing = iota
	ShareOn
	ShareOff
)

func (p *parser) chooseSharing(text string) error {
	sharing, known := map[string]Sharing{"auto": ShareAuto, "on": ShareOn, "off": ShareOff}[text]
	if !known {
		return errors.New("expected auto, on or off; the cache is written on first use")
	}
	return set(&p.Sharing, sharing)
}
