package heap

// publish has nothing to do where stores become visible in program order.
func publish() {}
