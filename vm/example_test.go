package vm_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/weft-jvm/weft/vm"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleOpen() {
	ctx, jvm := context.Background(), must(vm.Open(vm.Config{}, "-Xmx64m"))
	defer func() { _ = jvm.Close() }()

	two := must(must(jvm.Class(ctx, "java.math.BigInteger")).New(ctx, "2"))
	fmt.Println(must(two.Call(ctx, "pow", 100)))

	_, err := two.Call(ctx, "pow", -1)
	if thrown, is := errors.AsType[*vm.Exception](err); is {
		fmt.Println(thrown.Class)
	}
	// Output:
	// 1267650600228229401496703205376
	// java.lang.ArithmeticException
}

func ExampleClass_Implement() {
	ctx, jvm := context.Background(), must(vm.Open(vm.Config{}))
	defer func() { _ = jvm.Close() }()

	byLength := must(must(jvm.Class(ctx, "java.util.Comparator")).Implement(ctx, vm.Methods{
		"compare": func(a, b string) int { return len(a) - len(b) },
	}))
	list := must(vm.As[*vm.Object](must(jvm.Class(ctx, "java.util.Arrays")).Call(ctx, "asList", "weft", "a", "the")))
	must(list.Call(ctx, "sort", must(byLength.Call(ctx, "reversed"))))
	fmt.Println(must(vm.As[[]string](list.Call(ctx, "toArray"))))
	// Output: [weft the a]
}

func ExampleObject_Call_timeout() {
	ctx, jvm := context.Background(), must(vm.Open(vm.Config{}))
	defer func() { _ = jvm.Close() }()

	queue := must(must(jvm.Class(ctx, "java.util.concurrent.SynchronousQueue")).New(ctx))
	ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	_, err := queue.Call(ctx, "take")
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output: true
}
