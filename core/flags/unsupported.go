package flags

import "strings"

// unsupported lists, by their starts, the options that ask for a part of HotSpot that weft does not have.
// To pass over one would leave the user waiting for a debugger or a recording. The first match counts.
var unsupported = [...]struct{ starts, lack string }{
	{"-agentlib:jdwp -Xrunjdwp", "weft has no JDWP, so a debugger cannot attach; jstack and jcmd work"},
	{"-agentlib: -agentpath: -Xrun", "weft has no JVMTI, and loads no native agents"},
	{"-XX:StartFlightRecording -XX:FlightRecorderOptions -XX:+FlightRecorder", "weft has no Flight Recorder"},
}

// refuseUnsupported returns nil for any other option.
func refuseUnsupported(word string) error {
	for _, group := range unsupported {
		for start := range strings.FieldsSeq(group.starts) {
			if strings.HasPrefix(word, start) {
				return Refusal("Unsupported option " + word + ": " + group.lack)
			}
		}
	}
	return nil
}
