// Command h2 queries the Java database H2 through JDBC, from 100 goroutines and with no cgo.
//
//	go run ./examples/h2 /usr/share/java/h2.jar
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/weft-jvm/weft/vm"
)

const (
	url        = "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1"
	goroutines = 100
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: h2 H2.JAR")
	}
	jvm, err := vm.Open(vm.Config{}, "-cp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), jvm), jvm.Close()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, jvm *vm.JVM) error {
	drivers, err := jvm.Class(ctx, "java.sql.DriverManager")
	if err != nil {
		return err
	}
	if _, err := query(ctx, drivers, "create table orders(id int primary key, cups int)"); err != nil {
		return err
	}
	failures := make([]error, goroutines)
	var all sync.WaitGroup
	for id := range goroutines {
		all.Go(func() {
			cups, err := query(ctx, drivers, "select cups from final table (insert into orders values (?, ?))", id, id+1)
			if failures[id] = err; err == nil && cups != id+1 {
				failures[id] = fmt.Errorf("order %d has %d cups", id, cups)
			}
		})
	}
	all.Wait()
	total, err := query(ctx, drivers, "select sum(cups) from orders")
	fmt.Println(total, "cups")
	return errors.Join(append(failures, err)...)
}

// query runs a statement on a connection of its own, and returns the first value of its result, if it has one.
func query(ctx context.Context, drivers *vm.Class, sql string, args ...any) (first int, err error) {
	connection, err := vm.As[*vm.Object](drivers.Call(ctx, "getConnection", url))
	if err != nil {
		return 0, err
	}
	defer func() {
		_, closeErr := connection.Call(ctx, "close")
		err = errors.Join(err, closeErr)
	}()
	statement, err := vm.As[*vm.Object](connection.Call(ctx, "prepareStatement", sql))
	for i := 0; i < len(args) && err == nil; i++ {
		_, err = statement.Call(ctx, "setObject", i+1, args[i])
	}
	if err != nil {
		return 0, err
	}
	if hasRows, err := vm.As[bool](statement.Call(ctx, "execute")); !hasRows {
		return 0, err
	}
	rows, err := vm.As[*vm.Object](statement.Call(ctx, "getResultSet"))
	if err == nil {
		_, err = rows.Call(ctx, "next")
	}
	if err != nil {
		return 0, err
	}
	return vm.As[int](rows.Call(ctx, "getInt", 1))
}
