package stress

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
)

// tokenVersion changes whenever an old token could mean another run: with its layout, with how places
// are named and counted, and with the default schedule.
const tokenVersion = 2

// Token is all that it takes to repeat a run.
//
// As text it is "w", the version and a dot, then in URL-safe base 64: a byte that says whether the fields
// are deflated, the fields as variable-length numbers, and a CRC-32 of both.
type Token struct {
	// Subject is [Config.Subject].
	Subject string
	Model   weak.Model
	Loose   bool
	Budget  int
	schedule.Schedule

	// These are digests: of the JDK's release, of the program's name and arguments, and of its classes.
	jdk, command, classes uint32
}

// unknownClasses is the digest in a token whose run was not made in a new VM.
const unknownClasses = 0

func digest(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func (t *Token) String() string {
	var fields []byte
	put := func(numbers ...uint32) {
		for _, n := range numbers {
			fields = binary.AppendUvarint(fields, uint64(n))
		}
	}
	loose := map[bool]uint32{true: 1}[t.Loose]
	put(t.jdk, t.command, t.classes, uint32(t.Model)<<1|loose, uint32(min(t.Budget, math.MaxInt32)), t.Origin, uint32(len(t.Subject)))
	fields = append(fields, t.Subject...)
	for _, d := range t.Departures {
		put(uint32(d.Kind), uint32(d.Thread), uint32(d.Site), d.Visit, d.Value)
	}
	// Writing to memory cannot fail, and the level is valid.
	deflated := bytes.NewBuffer([]byte{1})
	deflater, _ := flate.NewWriter(deflated, flate.BestCompression)
	_, _ = deflater.Write(fields)
	_ = deflater.Close()
	data := append([]byte{0}, fields...)
	if deflated.Len() < len(data) {
		data = deflated.Bytes()
	}
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return fmt.Sprint("w", tokenVersion, ".", base64.RawURLEncoding.EncodeToString(data))
}

var errDamaged = errors.New("the token is damaged: check that all of it was copied")

// ParseToken is the inverse of [Token.String].
func ParseToken(text string) (*Token, error) {
	const crcSize, largest = 4, 64 << 20
	head, body, _ := strings.Cut(strings.TrimSpace(text), ".")
	version, err := strconv.Atoi(strings.TrimPrefix(head, "w"))
	if err != nil || !strings.HasPrefix(head, "w") {
		return nil, errors.New("that is not a replay token: one starts with w, a number and a dot")
	}
	if version != tokenVersion {
		return nil, fmt.Errorf("the token has format version %d, and this weft reads only version %d", version, tokenVersion)
	}
	data, err := base64.RawURLEncoding.Strict().DecodeString(body)
	end := len(data) - crcSize
	if err != nil || end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	fields := data[1:end]
	if data[0] != 0 {
		if fields, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(fields)), largest)); err != nil {
			return nil, errDamaged
		}
	}
	return parseFields(fields)
}

func parseFields(fields []byte) (*Token, error) {
	valid := true
	next := func(most uint32) uint32 {
		n, size := binary.Uvarint(fields)
		if size <= 0 || n > uint64(most) {
			valid, fields = false, nil
			return 0
		}
		fields = fields[size:]
		return uint32(n)
	}
	const all = math.MaxUint32
	t := &Token{jdk: next(all), command: next(all), classes: next(all)}
	memory := next(uint32(weak.SC)<<1 | 1)
	t.Model, t.Loose, t.Budget, t.Origin = weak.Model(memory>>1), memory&1 != 0, int(next(math.MaxInt32)), next(all)
	length := int(next(all))
	if length > len(fields) {
		return nil, errDamaged
	}
	t.Subject, fields = string(fields[:length]), fields[length:]
	for len(fields) > 0 {
		var d schedule.Departure
		d.Kind = schedule.Kind(next(uint32(schedule.KindCount - 1)))
		d.Thread, d.Site, d.Visit, d.Value = schedule.ThreadID(next(all)), schedule.SiteID(next(all)), next(all), next(all)
		t.Departures = append(t.Departures, d)
	}
	if !valid {
		return nil, errDamaged
	}
	return t, nil
}
