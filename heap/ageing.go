package heap

// ageing decides at which age survivors are promoted.
type ageing struct {
	config *Config
	// threshold is the age at which the next young collection promotes.
	threshold uint8
	// desired is how much should stay young, and held how much did the last time.
	desired, held int
	// skips is for how many more collections nothing is aged.
	skips int
}

const (
	// Ageing is futile if this share of a crowded survivor space survives again: it only copies all twice.
	futilePercent = 85
	futileSkips   = 8
)

func newAgeing(c *Config) ageing {
	a := ageing{config: c, threshold: uint8(*c.MaxTenuringAge)}
	a.desired = c.survivorShare(c.MinYoungSize) * c.TargetSurvivorPercent / 100
	return a
}

// adapt follows a young collection, after which a survivor space may hold capacity bytes.
func (a *ageing) adapt(result *harvest, capacity int) {
	if a.held > a.desired && result.copiedAged > a.held/100*futilePercent && !a.config.hasFixedYoung() {
		a.skips = futileSkips
	}
	a.desired, a.held = capacity*a.config.TargetSurvivorPercent/100, 0
	a.threshold = uint8(*a.config.MaxTenuringAge)
	for age, size := range result.survived {
		if a.held += size; a.held > a.desired {
			a.threshold = min(a.threshold, uint8(age))
		}
	}
	if a.skips > 0 {
		a.skips, a.threshold = a.skips-1, 0
	}
}
