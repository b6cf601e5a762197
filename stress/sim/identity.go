package sim

import (
	"fmt"
	"hash/crc32"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/stress/schedule"
)

// Fingerprint is a digest of the application's classes that are loaded: their names, constants and code.
// Lines and the names of variables do not count.
func (w *Worker) Fingerprint() (sum uint32) {
	for c := range w.vm.Loader.Classes() {
		if c.IsArray() || c.Is(core.HiddenClass) || jmm.IsJDK(c) {
			continue
		}
		digest := crc32.NewIEEE()
		_, _ = fmt.Fprint(digest, c) // a hash takes any bytes
		for i := range c.Pool.All() {
			switch entry := &c.Pool.All()[i]; entry.Tag {
			case core.TagInteger, core.TagLong, core.TagFloat, core.TagDouble:
				_, _ = fmt.Fprint(digest, entry.Value.Load())
			case core.TagString:
				_, _ = fmt.Fprint(digest, c.Utf8(entry.First))
			}
		}
		for i := range c.Fields.All() {
			f := &c.Fields.All()[i]
			_, _ = fmt.Fprint(digest, f.Name.Get(), f.Descriptor.Get(), f.Access)
		}
		for i := range c.Methods.All() {
			m := &c.Methods.All()[i]
			_, _ = fmt.Fprintf(digest, "%v %v %x", m, m.Access, m.Code.All())
		}
		sum += digest.Sum32()
	}
	return sum
}

// DescribeSite names an instruction that some run has reached, or returns "".
func (w *Worker) DescribeSite(id schedule.SiteID) string {
	for _, s := range w.sites.all {
		if s.method != "" && (s.id == id || s.blocked != nil && s.blocked.id == id) {
			return s.String()
		}
	}
	return ""
}
