package agents

import (
	"bytes"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// transformCalls names what a transformation uses of the library.
type transformCalls struct {
	transform, transformedByAgent *native.Method
	// managers is by whether its transformers can retransform.
	managers     map[bool]*native.Field[core.Handle]
	transformers *native.Field[core.Handle]
}

func newTransformCalls() *transformCalls {
	return &transformCalls{
		transform: native.MethodOf(instrumentationClass, "transform",
			"(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B"),
		transformedByAgent: native.MethodOf(modulesClass, "transformedByAgent", "(Ljava/lang/Module;)V"),
		managers: map[bool]*native.Field[core.Handle]{
			false: native.FieldOf[core.Handle](instrumentationClass, "mTransformerManager"),
			true:  native.FieldOf[core.Handle](instrumentationClass, "mRetransfomableTransformerManager"), // so spelt
		},
		transformers: native.FieldOf[core.Handle]("sun/instrument/TransformerManager", "mTransformerList"),
	}
}

func (c *transformCalls) resolve(e native.Env) error {
	_, err := c.transformedByAgent.Resolve(e)
	return err
}

// transform is the loader's [loader.Transformer]. Transformers that cannot retransform come first.
func (a *Agents) transform(t *threads.Thread, change *loader.Transformation) error {
	e := native.Env{Thread: t, Parts: a.parts}
	defer e.ReleaseHandles(e.HandleMark())
	for _, retransformers := range [...]bool{false, true} {
		for _, each := range a.all() {
			if change.Retransforming && !retransformers || !a.hasTransformers(e, each, retransformers) {
				continue
			}
			if err := a.offer(e, each, retransformers, change); err != nil {
				return err
			}
		}
	}
	if !change.Changed || !change.Module.IsNamed() {
		return nil
	}
	// The new code may call into the agent, which is in no named module.
	_, err := a.calls().transformedByAgent.Call(e, native.Arg(e.Arena.Handle(change.Module.Object)))
	return err
}

func (a *Agents) hasTransformers(e native.Env, each *agent, retransformers bool) bool {
	calls, instrumentation := a.calls(), e.Arena.Handle(each.instrumentation)
	if instrumentation.IsNull() {
		return false
	}
	manager := calls.managers[retransformers].Get(e, instrumentation)
	return !manager.IsNull() && e.Length(calls.transformers.Get(e, manager)) > 0
}

// markBusy reports whether the mark has changed.
func (a *Agents) markBusy(v visit, busy bool) bool {
	a.lock.Lock()
	defer a.lock.Unlock()
	was := a.busy[v]
	if delete(a.busy, v); busy {
		if a.busy == nil {
			a.busy = map[visit]bool{}
		}
		a.busy[v] = true
	}
	return was != busy
}

func (a *Agents) offer(e native.Env, to *agent, retransformers bool, change *loader.Transformation) (err error) {
	if !a.markBusy(visit{to, e.Thread}, true) {
		return nil
	}
	defer a.markBusy(visit{to, e.Thread}, false)
	var name, file core.Handle
	if change.Name != "" {
		name, err = e.NewString(change.Name)
	}
	if err == nil {
		file, err = e.NewBytes(change.Bytes)
	}
	if err != nil {
		return err
	}
	// The library drops what a transformer throws.
	file, err = a.calls().transform.CallObject(e, native.Arg(e.Arena.Handle(to.instrumentation)),
		native.Arg(e.Arena.Handle(change.Module.Object)), native.Arg(e.Arena.Handle(change.Loader.Object)), native.Arg(name),
		native.Arg(change.Redefined), native.Arg(change.ProtectionDomain), native.Arg(file), native.Arg(retransformers))
	if err != nil || file.IsNull() {
		return err
	}
	if retransformers && change.Untransformed == nil {
		change.Untransformed = change.Bytes
	}
	change.Bytes, change.Changed = bytes.Clone(e.Bytes(file)), true
	return nil
}
