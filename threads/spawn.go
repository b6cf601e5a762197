package threads

// A thread that starts thousands of others would take the scheduler's lock twice for each, and fight over it
// with the cores that run them. So in a crowd, daemons are registered in batches. Each gets its image from a
// stock that belongs to its parent's token, and waits on that token until it closes (see heir.go), the parent
// leaves it, or the batch is full. Whatever lists or counts threads closes the tokens first.

// batchSize is the most threads that wait so, and how many images a token takes at once.
const batchSize = 32

// Spawn starts a task as a new thread. prepare sees the thread before it runs, and must not block or poll.
func (t *Thread) Spawn(stackSize int, daemon bool, task Task, prepare func(*Thread)) error {
	r, k := t.registry, t.token
	if !daemon || stackSize > 0 || !r.mayStartStowed() || !r.isCrowded.Load() || len(k.stock) == 0 && !r.restock(k) {
		child, err := r.NewTaskThread(stackSize, daemon)
		if err == nil {
			prepare(child)
			r.StartTask(child, task)
		}
		return err
	}
	last := len(k.stock) - 1
	child := &Thread{registry: r, stack: stack{size: r.stackSize}, daemon: true, image: k.stock[last]}
	k.stock = k.stock[:last]
	child.beginStowed()
	r.number(child)
	prepare(child)
	child.task, child.attachment, child.born = task, loose, r.stamp()

	k.lock.Lock()
	waits := k.isOpen && last > 0
	if waits {
		k.children.push(child)
	}
	if k.lock.Unlock(); !waits {
		r.resume(r.adopt(k, child))
	}
	return nil
}

// restock reports whether k has got any image, each with the address space for a stack.
func (r *Registry) restock(k *token) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	for len(k.stock) < batchSize && r.reserveStack() == nil {
		im, err := r.images.takeFirst()
		if err != nil {
			break
		}
		k.stock = append(k.stock, im)
		r.housed++
	}
	return len(k.stock) > 0
}

// adopt registers a child that could not wait on k, after those that do. It returns it if it has got a token.
func (r *Registry) adopt(k *token, child *Thread) *Thread {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.lineUpChildren(k)
	r.register(child)
	if r.countStart(child); r.abandoning {
		child.mark(abandoned)
		child.arm()
	}
	if r.admit(child, false) {
		return child
	}
	r.openToken(k)
	return nil
}

// lineUpChildren needs the scheduler's lock, and is for k's holder or for whoever has k's lock too.
func (r *Registry) lineUpChildren(k *token) {
	for k.children.first != nil {
		child := k.children.pop()
		r.register(child)
		r.countStart(child)
		r.woken.push(child)
	}
}
