package heap

// publish orders a new object's header and zeros before the store that shares it.
func publish()
