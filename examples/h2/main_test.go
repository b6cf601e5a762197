package main

import (
	"os"

	"github.com/weft-jvm/weft/internal/javatest"
)

func Example() {
	os.Args = []string{"h2", javatest.Debian("h2")}
	main()
	// Output: 5050 cups
}
