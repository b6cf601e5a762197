package flags

import (
	"errors"
	"strings"

	"github.com/weft-jvm/weft/core"
)

var errNoValue = errors.New("expected a value")

func (p *parser) property(name, value string) error {
	if value == "" {
		return errNoValue
	}
	p.define(name, value)
	return nil
}

func (p *parser) nextProperty(prefix, value string) error {
	if value == "" {
		return errNoValue
	}
	p.defineNext(prefix, value)
	return nil
}

func (p *parser) userProperty(text string) error {
	switch name, value, _ := strings.Cut(text, "="); name {
	case "":
		return errors.New("expected the name of a property")
	case "java.class.path":
		p.classPath = &value
	default:
		if p.define(name, value); strings.HasPrefix(name, "com.sun.management") && !p.Manages {
			p.Manages = true
			p.defineNext("jdk.module.addmods.", "jdk.management.agent")
		}
	}
	return nil
}

func (p *parser) appendToBootPath(path string) error {
	p.BootClassPath = append(p.BootClassPath, strings.Split(path, ":")...)
	return p.property("jdk.boot.class.path.append", strings.Join(p.BootClassPath, ":"))
}

func (p *parser) runModule(text string) error {
	p.Launch, p.Main = LaunchModule, text
	module, _, _ := strings.Cut(text, "/")
	return p.property("jdk.module.main", module)
}

func (p *parser) makeJDK(folder string) error {
	if folder == "" {
		return errNoValue
	}
	p.Action, p.Main = MakeJDK, folder
	return nil
}

func (p *parser) reportHeap(path string) error {
	if path == "" {
		return errNoValue
	}
	p.Action, p.HeapReport = ReportHeap, path
	return nil
}

func (p *parser) patchModule(text string) error {
	if strings.HasPrefix(text, "java.") || strings.HasPrefix(text, "jdk.") {
		return errors.New("weft cannot patch the modules of the JDK")
	}
	return p.nextProperty("jdk.module.patch.", text)
}

func (p *parser) sizeYoung(text string) error {
	p.origins = append(p.origins, origin{"NewSize", p.source}, origin{"MaxNewSize", p.source})
	return setSize(&p.YoungSize, text, 1<<10, core.MaxHeapSize)
}

func (p *parser) sizeStacks(text string) error {
	p.origins = append(p.origins, origin{"ThreadStackSize", p.source})
	return setStackSize(&p.Options, text)
}
