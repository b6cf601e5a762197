//go:build !race

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

var compileManaged = sync.OnceValue(func() error {
	if err := javatest.Compile(scratch+"/jmx", "testdata/jmx/*.java"); err != nil {
		return err
	}
	return writeJar(scratch+"/jmx/confine.jar", map[string]string{manifestName: "Premain-Class: Managed\n"})
})

func openManaged(t *testing.T, home string, options ...string) *shop {
	require.NoError(t, compileManaged())
	command := weft(t, append(options, "-javaagent:"+scratch+"/jmx/confine.jar", "-cp", scratch+"/jmx", "Managed")...)
	command.Env = append(os.Environ(), "JAVA_HOME="+home)
	return startShop(t, command)
}

func (s *shop) hasSockets() bool {
	descriptors, err := filepath.Glob("/proc/" + s.pid + "/fd/*")
	require.NoError(s.t, err)
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") && filepath.Base(path) > "2" {
			return true
		}
	}
	return false
}

const consoleSees = "weft 64-Bit VM true\nbusy true\nManaged\nverbose true\n"

func TestAConsoleStartsTheLocalAgent(t *testing.T) {
	t.Parallel()
	homes := everyJDK(t)
	for _, home := range slices.Compact([]string{homes[0], homes[len(homes)-1]}) {
		s := openManaged(t, home)
		assert.False(t, s.hasSockets())
		console := exec.CommandContext(t.Context(), home+"/bin/java", "-XX:TieredStopAtLevel=1", "-cp", scratch+"/jmx", "Console", s.pid)
		assert.Equal(t, result{stdout: consoleSees}, finish(t, console), home)
		assert.Contains(t, s.ask(""), "[class,load] Managed$Latecomer source: ")
	}
}

func TestTheAgentStartsWithTheProgramAndAnnouncesItself(t *testing.T) {
	t.Parallel()
	s := openManaged(t, everyJDK(t)[0], "-Dcom.sun.management.jmxremote")
	var address []byte
	require.Eventually(t, func() bool {
		counters, _ := os.ReadFile(s.counters)
		address = regexp.MustCompile(`service:jmx:rmi://127\.0\.0\.1[^\x00]+`).Find(counters)
		return address != nil
	}, runLimit, 10*time.Millisecond)
	assert.Equal(t, result{stdout: consoleSees}, finish(t, weft(t, "-cp", scratch+"/jmx", "Console", s.pid, string(address))), "weft is the client too")
	assert.Contains(t, finish(t, weft(t, "-m", "jdk.jcmd/sun.tools.jstat.Jstat", "-snap", s.pid)).stdout, `java.rt.vmArgs="-Dcom.sun.management.jmxremote`)
}

func TestTheRemoteAgentStartsAndStopsOnRequest(t *testing.T) {
	t.Parallel()
	s := openManaged(t, everyJDK(t)[0], "-XX:+StartAttachListener")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	port, passwords := strconv.Itoa(free.Addr().(*net.TCPAddr).Port), filepath.Join(t.TempDir(), "passwords")
	start := "ManagementAgent.start jmxremote.host=127.0.0.1 jmxremote.ssl=false jmxremote.port=" + port + " jmxremote.password.file=" + passwords
	require.NoError(t, os.WriteFile(passwords, nil, 0o600))

	require.NoError(t, os.Chmod(passwords, 0o644))
	assert.Contains(t, s.request("jcmd", start), "checkPasswordFile")
	assert.Contains(t, s.request("jcmd", start+",x"), "has a comma")
	require.NoError(t, os.Chmod(passwords, 0o600))
	assert.Equal(t, "0\n", s.request("jcmd", start))
	assert.Contains(t, s.request("jcmd", "ManagementAgent.status"), "jmxremote.port = "+port)
	assert.Equal(t, "0\n", s.request("jcmd", "ManagementAgent.stop"))
	assert.NotContains(t, s.request("jcmd", "ManagementAgent.status"), port)
}
