package zip

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
	"github.com/weft-jvm/weft/vm/natives/zip/zlib"
)

type deflaters struct {
	open posix.Handles[zlib.Deflater]
	idle zlib.Compressors
}

func bindDeflater(c *native.Class) {
	s := new(deflaters)
	bindStream(c, s.open.Get, (*zlib.Deflater).Reset)
	native.Func3(c, "init", func(_ native.Env, level, strategy int32, raw bool) (int64, error) {
		if level < int32(zlib.DefaultLevel) || level > int32(zlib.BestLevel) {
			return 0, core.IllegalArgumentException.New()
		}
		return s.open.Add(zlib.NewDeflater(&s.idle, levelOf(level, strategy), raw)), nil
	})
	native.Proc1(c, "end(J)V", func(_ native.Env, handle int64) error {
		z, err := s.open.Take(handle)
		if err == nil {
			z.Reset()
		}
		return err
	})
	native.Func10(c, "deflateBytesBytes", func(e native.Env, _ core.Handle, z int64, in core.Handle, inAt, inLen int32, out core.Handle, outAt, outLen int32, flush zlib.Flush, change int32) (int64, error) {
		return s.deflate(e, z, inArray(in, inAt, inLen), inArray(out, outAt, outLen), flush, change)
	})
	native.Func9(c, "deflateBytesBuffer", func(e native.Env, _ core.Handle, z int64, in core.Handle, inAt, inLen int32, out core.Addr, outLen int32, flush zlib.Flush, change int32) (int64, error) {
		return s.deflate(e, z, inArray(in, inAt, inLen), inMemory(out, outLen), flush, change)
	})
	native.Func9(c, "deflateBufferBytes", func(e native.Env, _ core.Handle, z int64, in core.Addr, inLen int32, out core.Handle, outAt, outLen int32, flush zlib.Flush, change int32) (int64, error) {
		return s.deflate(e, z, inMemory(in, inLen), inArray(out, outAt, outLen), flush, change)
	})
	native.Func8(c, "deflateBufferBuffer", func(e native.Env, _ core.Handle, z int64, in core.Addr, inLen int32, out core.Addr, outLen int32, flush zlib.Flush, change int32) (int64, error) {
		return s.deflate(e, z, inMemory(in, inLen), inMemory(out, outLen), flush, change)
	})
}

// levelOf folds Deflater's strategy into its level. FILTERED, which only tunes zlib's matching, is ignored.
func levelOf(level, strategy int32) zlib.Level {
	const huffmanOnly = 2
	if strategy == huffmanOnly && level != 0 {
		return zlib.HuffmanOnly
	}
	return zlib.Level(level)
}

// deflate first applies change, if its lowest bit is set: bits 1-2 are the strategy, the rest the level.
func (s *deflaters) deflate(e native.Env, handle int64, in, out buffer, flush zlib.Flush, change int32) (int64, error) {
	z, err := s.open.Get(handle)
	if err == nil && change&1 != 0 {
		err = z.SetLevel(levelOf(change>>3, change>>1&3))
	}
	// Programs discard the output of a first call that changes the level, since zlib gives none.
	if err != nil || change&1 != 0 && !z.HasStarted() {
		return 0, err
	}
	done, err := pump(e, in, out, func(out, in []byte, last bool) (zlib.Progress, error) {
		if !last {
			return z.Deflate(out, in, zlib.NoFlush)
		}
		return z.Deflate(out, in, flush)
	})
	return report(done, z.Finished(), false), err
}
