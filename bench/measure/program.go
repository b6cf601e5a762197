package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// program is something to time.
type program struct {
	name    string
	sources []string
	jars    []string
	// inputs are files and folders that each run finds copies of in its working folder.
	inputs, args     []string
	leastJDK, rounds int
}

const usualRounds = 3

func programsIn(folder string) (programs []program, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		read := readSource
		if entry.IsDir() {
			read = readApplication
		} else if filepath.Ext(entry.Name()) != ".java" {
			continue
		}
		p, err := read(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		programs = append(programs, p)
	}
	return programs, err
}

// readSource heeds the comments "// flags:", for both VMs, "// jdk:" and "// rounds:".
func readSource(path string) (program, error) {
	text, err := os.ReadFile(path)
	p := program{name: strings.TrimSuffix(filepath.Base(path), ".java"), sources: []string{path}, rounds: usualRounds}
	for _, match := range regexp.MustCompile(`(?m)^// (flags|jdk|rounds): (.*)$`).FindAllStringSubmatch(string(text), -1) {
		if match[1] == "flags" {
			p.args = append(p.args, strings.Fields(match[2])...)
		} else if *map[string]*int{"jdk": &p.leastJDK, "rounds": &p.rounds}[match[1]], err = strconv.Atoi(match[2]); err != nil {
			return p, fmt.Errorf("%s: %w", path, err)
		}
	}
	p.args = append(p.args, p.name)
	return p, err
}

// readApplication finds the jars of Debian's packages, which bench/compare installs.
func readApplication(folder string) (program, error) {
	var manifest struct {
		Packages map[string][]string
		Inputs   []string
		Args     []string
	}
	text, err := os.ReadFile(filepath.Join(folder, "app.json"))
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	p := program{name: filepath.Base(folder), args: manifest.Args, rounds: usualRounds}
	p.sources, _ = filepath.Glob(filepath.Join(folder, "*.java"))
	for _, input := range manifest.Inputs {
		p.inputs = append(p.inputs, filepath.Join(folder, input))
	}
	for name, patterns := range manifest.Packages {
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join("/usr/share/java", pattern))
			if len(found) == 0 {
				return p, fmt.Errorf("%s needs Debian's package %s", p.name, name)
			}
			p.jars = append(p.jars, found[0])
		}
	}
	return p, err
}
