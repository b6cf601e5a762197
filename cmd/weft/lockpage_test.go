//go:build !race

package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/browsertest"
)

func TestLockPageInABrowser(t *testing.T) {
	t.Parallel()
	const name = "locks é #1.html"
	command := shapes(t, "deadlock", "--lock-report="+name)
	interruptWhenStuck(t, command)
	require.EqualError(t, command.Wait(), "exit status 130")

	page := browsertest.Open(t, filepath.Join(command.Dir, name))
	texts := func(selector string) []string {
		return browsertest.Evaluate[[]string](page, `[...document.querySelectorAll("`+selector+`")].map(node => node.textContent)`)
	}
	number := func(script string) int { return browsertest.Evaluate[int](page, script) }

	assert.Equal(t, []string{"Lock report: Shapes"}, texts("head title"))
	assert.Contains(t, texts("#lives .life > :first-child"), hostileName)
	assert.Empty(t, texts("img"))

	assert.Equal(t, []string{"A cycle of locks"}, texts(".deadlock h3"))
	assert.Contains(t, texts(".deadlock .thread text"), "second")
	assert.ElementsMatch(t, []string{"Shapes$Gate", "ReentrantLock$NonfairSync"}, texts(".deadlock .lock text"))
	assert.ElementsMatch(t, []string{"waits for", "held by", "waits for", "held by"}, texts(".deadlock .edge"))
	assert.Equal(t, 4, number(`[...document.querySelectorAll(".deadlock line")].filter(line => line.getTotalLength() > 20).length`))

	assert.Positive(t, number(`{
		const canvas = [...document.querySelectorAll("#lives .life")].find(row => row.firstChild.textContent === "second").children[1];
		const pixels = canvas.getContext("2d").getImageData(0, 8, canvas.width, 1).data;
		pixels.filter((red, i) => i % 4 === 0 && red > 2 * pixels[i + 1]).length
	}`), "the blocked thread's row has red in it")

	assert.Len(t, texts("#sites tbody tr"), 15)
	assert.Greater(t, number(`document.querySelector("#more").click(); document.querySelectorAll("#sites tbody tr").length`), 15)
	page.Type("#filter", "shapes$gate")
	assert.Equal(t, []string{"Shapes$Gate", "Shapes$Gate"}, texts("#sites tbody b"))
	assert.Contains(t, texts("#sites tbody tr:first-child li")[0], hostileName)
	assert.Equal(t, 1, number(`document.querySelector("#sites th:nth-child(4) button").click(); +document.querySelector("#sites td:nth-child(4)").textContent`),
		"the site with the biased acquisition comes first")

	assert.Empty(t, page.Faults)
}
