package agents

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// manifest is what an agent's jar says of it.
type manifest struct {
	class                       string
	canRedefine, canRetransform bool
	bootClassPath               []string
}

func readManifest(e native.Env, jar, classAttribute string) (m manifest, err error) {
	attributes, err := mainAttributes(e, jar)
	if core.IsJavaException(err) {
		e.Pending = core.Null
		return m, fmt.Errorf("%w : %s", ErrBadJar, jar)
	}
	getValue := native.MethodOf("java/util/jar/Attributes", "getValue", "(Ljava/lang/String;)Ljava/lang/String;")
	get := func(name string) string {
		var text core.Handle
		if err == nil {
			text, err = e.NewString(name)
		}
		if err == nil {
			text, err = getValue.CallObject(e, native.Arg(attributes), native.Arg(text))
		}
		if err != nil || text.IsNull() {
			return ""
		}
		return strings.TrimSpace(e.Loader.GoString(text.Ref()))
	}
	m.class = get(classAttribute)
	m.canRedefine, m.canRetransform = strings.EqualFold(get("Can-Redefine-Classes"), "true"), strings.EqualFold(get("Can-Retransform-Classes"), "true")
	for entry := range strings.FieldsSeq(get("Boot-Class-Path")) {
		m.bootClassPath = append(m.bootClassPath, besideJar(jar, entry))
	}
	if err == nil && m.class == "" {
		err = fmt.Errorf("%w: %s has no %s", ErrNoClass, jar, classAttribute)
	}
	return m, err
}

// besideJar resolves the path of a URI against the folder in which a jar really lies. What is malformed stays as it is.
func besideJar(jar, entry string) string {
	unescaped, _ := url.PathUnescape(entry)
	if entry = cmp.Or(unescaped, entry); filepath.IsAbs(entry) {
		return entry
	}
	target, _ := filepath.EvalSymlinks(jar)
	return filepath.Join(filepath.Dir(cmp.Or(target, jar)), entry)
}

func mainAttributes(e native.Env, jar string) (attributes core.Handle, err error) {
	const jarClass, verifies = "java/util/jar/JarFile", false
	path, err := e.NewString(jar)
	if err != nil {
		return attributes, err
	}
	file, err := native.MethodOf(jarClass, core.ConstructorName, "(Ljava/lang/String;Z)V").New(e, native.Arg(path), native.Arg(verifies))
	if err != nil {
		return attributes, err
	}
	whole, err := native.MethodOf(jarClass, "getManifest", "()Ljava/util/jar/Manifest;").CallObject(e, native.Arg(file))
	if err == nil {
		_, err = native.MethodOf(jarClass, "close", "()V").Call(e, native.Arg(file))
	}
	if err != nil {
		return attributes, err
	}
	return native.MethodOf("java/util/jar/Manifest", "getMainAttributes", "()Ljava/util/jar/Attributes;").CallObject(e, native.Arg(whole))
}
