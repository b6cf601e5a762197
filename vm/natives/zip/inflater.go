package zip

import (
	"errors"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
	"github.com/weft-jvm/weft/vm/natives/zip/zlib"
)

const dataFormatException core.ExceptionClass = "java/util/zip/DataFormatException"

type inflaters struct {
	open               posix.Handles[zlib.Inflater]
	idle               sync.Pool
	consumed, produced *native.Field[int32]
}

func bindInflater(c *native.Class) {
	s := &inflaters{
		idle:     sync.Pool{New: func() any { return new(zlib.Inflater) }},
		consumed: native.FieldOf[int32]("java/util/zip/Inflater", "inputConsumed"),
		produced: native.FieldOf[int32]("java/util/zip/Inflater", "outputConsumed"),
	}
	c.Nothing("initIDs")
	bindStream(c, s.open.Get, func(z *zlib.Inflater) { z.Reset(z.Raw()) })
	native.Func1(c, "init", func(_ native.Env, raw bool) (int64, error) {
		z := s.idle.Get().(*zlib.Inflater)
		z.Reset(raw)
		return s.open.Add(z), nil
	})
	native.Proc1(c, "end(J)V", func(_ native.Env, handle int64) error {
		z, err := s.open.Take(handle)
		if err == nil {
			s.idle.Put(z)
		}
		return err
	})
	native.Func8(c, "inflateBytesBytes", func(e native.Env, this core.Handle, z int64, in core.Handle, inAt, inLen int32, out core.Handle, outAt, outLen int32) (int64, error) {
		return s.inflate(e, this, z, inArray(in, inAt, inLen), inArray(out, outAt, outLen))
	})
	native.Func7(c, "inflateBytesBuffer", func(e native.Env, this core.Handle, z int64, in core.Handle, inAt, inLen int32, out core.Addr, outLen int32) (int64, error) {
		return s.inflate(e, this, z, inArray(in, inAt, inLen), inMemory(out, outLen))
	})
	native.Func7(c, "inflateBufferBytes", func(e native.Env, this core.Handle, z int64, in core.Addr, inLen int32, out core.Handle, outAt, outLen int32) (int64, error) {
		return s.inflate(e, this, z, inMemory(in, inLen), inArray(out, outAt, outLen))
	})
	native.Func6(c, "inflateBufferBuffer", func(e native.Env, this core.Handle, z int64, in core.Addr, inLen int32, out core.Addr, outLen int32) (int64, error) {
		return s.inflate(e, this, z, inMemory(in, inLen), inMemory(out, outLen))
	})
}

func (s *inflaters) inflate(e native.Env, this core.Handle, handle int64, in, out buffer) (int64, error) {
	z, err := s.open.Get(handle)
	if err != nil {
		return 0, err
	}
	done, err := pump(e, in, out, func(out, in []byte, _ bool) (zlib.Progress, error) { return z.Inflate(out, in) })
	if fault, ok := errors.AsType[zlib.FormatError](err); ok {
		s.consumed.Set(e, this, int32(done.Consumed))
		s.produced.Set(e, this, int32(done.Produced))
		return 0, dataFormatException.Errorf("%v", fault)
	}
	return report(done, z.Finished(), z.NeedsDictionary()), err
}
