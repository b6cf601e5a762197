package flags

import (
	"slices"
	"strings"
)

// add applies what follows -ea or -da: nothing, ":class" or ":package...".
func (a *Assertions) add(scope string, enabled bool) {
	if scope == "" {
		a.User = enabled
	} else if name, isPackage := strings.CutSuffix(scope, "..."); isPackage {
		a.Packages = append(a.Packages, AssertionRule{name, enabled})
	} else {
		a.Classes = append(a.Classes, AssertionRule{name, enabled})
	}
}

// Enabled reports whether a class, given by its dotted name, runs its assertions. The most specific
// rule decides, and among equals the last.
func (a *Assertions) Enabled(class string, system bool) bool {
	if enabled, found := lastRule(a.Classes, class); found {
		return enabled
	}
	for scope := parentOf(class); ; {
		if enabled, found := lastRule(a.Packages, scope); found {
			return enabled
		}
		if scope = parentOf(scope); scope == "" {
			return system && a.System || !system && a.User
		}
	}
}

func parentOf(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

func lastRule(rules []AssertionRule, name string) (enabled, found bool) {
	for _, rule := range slices.Backward(rules) {
		if rule.Name == name {
			return rule.Enabled, true
		}
	}
	return false, false
}
