package flags

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAgentsAndRecordingsAreRefusedByName(t *testing.T) {
	for option, lack := range map[string]string{
		"-agentlib:jdwp=transport=dt_socket,server=y": "no JDWP", "-Xrunjdwp:server=y": "no JDWP",
		"-agentpath:/opt/profiler.so":          "no JVMTI",
		"-XX:StartFlightRecording=duration=1m": "no Flight Recorder", "-XX:+FlightRecorder": "no Flight Recorder",
	} {
		_, err := Parse([]string{option, "Main"}, environment())
		assert.ErrorContains(t, err, option+": weft has "+lack)
	}
}
