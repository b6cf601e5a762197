package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weft-jvm/weft/loader/jdk"
)

// timer runs programs on one JDK.
type timer struct {
	weft    string
	jdk     *jdk.JDK
	scratch string
}

// figures has medians of seconds, and the ratio of the medians of peak memory.
type figures struct {
	First, Later, HotSpot, Memory float64
}

type sample struct {
	seconds, kilobytes float64
	output             string
}

// measure gives nil for a program that needs a later JDK.
func (t timer) measure(p program) (*figures, error) {
	if t.jdk.Release < p.leastJDK {
		return nil, nil
	}
	classes, cache := filepath.Join(t.scratch, "classes"), filepath.Join(t.scratch, "cache")
	if err := errors.Join(os.RemoveAll(classes), os.RemoveAll(cache)); err != nil {
		return nil, err
	}
	classPath := strings.Join(append([]string{classes}, p.jars...), ":")
	if len(p.sources) > 0 {
		javac := exec.Command(filepath.Join(t.jdk.Home, "bin", "javac"), append([]string{"-proc:none", "-parameters", "-encoding", "UTF-8", "-cp", classPath, "-d", classes}, p.sources...)...)
		if output, err := javac.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("javac: %w\n%s", err, output)
		}
	}
	var ours, theirs []sample
	for turn := range 2*p.rounds + 1 {
		vm, samples := t.weft, &ours
		if turn%2 == 1 {
			vm, samples = filepath.Join(t.jdk.Home, "bin", "java"), &theirs
		}
		s, err := t.runOnce(p, exec.Command(vm, append([]string{"-cp", classPath}, p.args...)...), cache)
		if err != nil {
			return nil, err
		}
		if *samples = append(*samples, s); s.output != ours[0].output {
			return nil, errors.New("the two VMs print different things")
		}
	}
	seconds, kilobytes := func(s sample) float64 { return s.seconds }, func(s sample) float64 { return s.kilobytes }
	return &figures{ours[0].seconds, median(ours[1:], seconds), median(theirs, seconds), median(ours[1:], kilobytes) / median(theirs, kilobytes)}, nil
}

func (t timer) runOnce(p program, command *exec.Cmd, cache string) (sample, error) {
	command.Env = append(os.Environ(), "JAVA_HOME="+t.jdk.Home, "XDG_CACHE_HOME="+cache, "LC_ALL=C.UTF-8", "TZ=UTC")
	command.Dir = filepath.Join(t.scratch, "work")
	if err := errors.Join(os.RemoveAll(command.Dir), os.Mkdir(command.Dir, 0o700)); err != nil {
		return sample{}, err
	}
	for _, input := range p.inputs {
		if err := exec.Command("cp", "-r", input, command.Dir).Run(); err != nil {
			return sample{}, fmt.Errorf("copying %s: %w", input, err)
		}
	}
	start := time.Now()
	output, err := command.Output()
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w", command.Path, err)
	}
	return sample{time.Since(start).Seconds(), float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), string(output)}, nil
}

func median(samples []sample, of func(sample) float64) float64 {
	var values []float64
	for _, s := range samples {
		values = append(values, of(s))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
