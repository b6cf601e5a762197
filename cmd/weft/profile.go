//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
)

// startProfile samples weft's own Go code into a new file in the folder $WEFT_PROFILES, for bench/profile.
func startProfile() (stop func()) {
	file, err := os.CreateTemp(os.Getenv("WEFT_PROFILES"), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	return pprof.StopCPUProfile
}
