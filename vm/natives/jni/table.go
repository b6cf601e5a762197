package jni

import (
	"strings"

	"github.com/weft-jvm/weft/core"
)

// The kinds, in the order in which each family of functions has them.
var (
	primitiveKinds = []core.Kind{core.Boolean, core.Byte, core.Char, core.Short, core.Int, core.Long, core.Float, core.Double}
	valueKinds     = append([]core.Kind{core.Reference}, primitiveKinds...)
	resultKinds    = append(valueKinds[:len(valueKinds):len(valueKinds)], core.Void)
)

// functionList follows struct JNINativeInterface_ of jni.h, after its reserved entries.
type functionList []function

func (l *functionList) add(name string, run body, t traits) { *l = append(*l, function{name, run, t}) }

// addEach adds a function for each kind, whose name stands for the * in the pattern.
func (l *functionList) addEach(pattern string, kinds []core.Kind, run func(core.Kind) body) {
	for _, kind := range kinds {
		l.add(nameFor(pattern, kind), run(kind), traitsIf(strings.HasPrefix(pattern, "New") || pattern[0] == 'G' && kind == core.Reference))
	}
}

// addForms adds a function in each of the three ways of passing a method's arguments.
func (l *functionList) addForms(name string, run func(form) body, t traits) {
	for f, suffix := range [...]string{variadic: "", vaList: "V", jvalues: "A"} {
		l.add(name+suffix, run(form(f)), t)
	}
}

func (l *functionList) addCalls(pattern string, run func(form) body) {
	for _, kind := range resultKinds {
		l.addForms(nameFor(pattern, kind), run, traitsIf(kind == core.Reference))
	}
}

func nameFor(pattern string, kind core.Kind) string {
	return strings.Replace(pattern, "*", strings.ToUpper(kind.String()[:1])+kind.String()[1:], 1)
}

func traitsIf(isObject bool) traits {
	if isObject {
		return givesObject
	}
	return 0
}

func listFunctions() (l functionList) {
	l.add("GetVersion", getVersion, direct)
	l.add("DefineClass", defineClass, givesObject)
	l.add("FindClass", findClass, givesObject)
	l.add("FromReflectedMethod", fromReflectedMethod, 0)
	l.add("FromReflectedField", fromReflectedField, 0)
	l.add("ToReflectedMethod", toReflectedMethod, givesObject)
	l.add("GetSuperclass", onClass(getSuperclass), givesObject)
	l.add("IsAssignableFrom", onClass(isAssignableFrom), 0)
	l.add("ToReflectedField", toReflectedField, givesObject)

	l.add("Throw", throw, direct|givesStatus)
	l.add("ThrowNew", throwNew, direct|givesStatus)
	l.add("ExceptionOccurred", exceptionOccurred, direct|givesObject)
	l.add("ExceptionDescribe", exceptionDescribe, direct)
	l.add("ExceptionClear", exceptionClear, direct)
	l.add("FatalError", fatalError, 0)

	l.add("PushLocalFrame", pushLocalFrame, direct)
	l.add("PopLocalFrame", popLocalFrame, direct|givesObject)
	l.add("NewGlobalRef", newGlobalRef, direct)
	l.add("DeleteGlobalRef", deleteGlobalRef, direct)
	l.add("DeleteLocalRef", deleteLocalRef, direct)
	l.add("IsSameObject", isSameObject, direct)
	l.add("NewLocalRef", newLocalRef, direct|givesObject)
	l.add("EnsureLocalCapacity", ensureLocalCapacity, direct)

	l.add("AllocObject", onClass(allocObject), givesObject)
	l.addForms("NewObject", newObject, givesObject)
	l.add("GetObjectClass", getObjectClass, givesObject)
	l.add("IsInstanceOf", isInstanceOf, 0)

	l.add("GetMethodID", getMethodID(false), 0)
	l.addCalls("Call*Method", calling(2, false, true))
	l.addCalls("CallNonvirtual*Method", calling(3, false, false))
	l.add("GetFieldID", getFieldID(false), 0)
	l.addEach("Get*Field", valueKinds, getField)
	l.addEach("Set*Field", valueKinds, setField)
	l.add("GetStaticMethodID", getMethodID(true), 0)
	l.addCalls("CallStatic*Method", calling(2, true, false))
	l.add("GetStaticFieldID", getFieldID(true), 0)
	l.addEach("GetStatic*Field", valueKinds, getField)
	l.addEach("SetStatic*Field", valueKinds, setField)

	l.add("NewString", newString, givesObject)
	l.add("GetStringLength", onString(getStringLength), 0)
	l.add("GetStringChars", onString(getStringChars), 0)
	l.add("ReleaseStringChars", nil, 0)
	l.add("NewStringUTF", newStringUTF, givesObject)
	l.add("GetStringUTFLength", onString(getStringUTFLength), 0)
	l.add("GetStringUTFChars", onString(getStringUTFChars), 0)
	l.add("ReleaseStringUTFChars", nil, 0)

	l.add("GetArrayLength", getArrayLength, 0)
	l.add("NewObjectArray", newObjectArray, givesObject)
	l.add("GetObjectArrayElement", getObjectArrayElement, givesObject)
	l.add("SetObjectArrayElement", setObjectArrayElement, 0)
	l.addEach("New*Array", primitiveKinds, newPrimitiveArray)
	l.addEach("Get*ArrayElements", primitiveKinds, getElements)
	l.addEach("Release*ArrayElements", primitiveKinds, releaseElements)
	l.addEach("Get*ArrayRegion", primitiveKinds, getRegion)
	l.addEach("Set*ArrayRegion", primitiveKinds, setRegion)

	l.add("RegisterNatives", onClass(registerNatives), givesStatus)
	l.add("UnregisterNatives", onClass(unregisterNatives), givesStatus)
	l.add("MonitorEnter", monitorEnter, givesStatus)
	l.add("MonitorExit", monitorExit, givesStatus)
	l.add("GetJavaVM", getJavaVM, direct)
	l.add("GetStringRegion", onString(getStringRegion), 0)
	l.add("GetStringUTFRegion", onString(getStringUTFRegion), 0)
	l.add("GetPrimitiveArrayCritical", getCritical, 0)
	l.add("ReleasePrimitiveArrayCritical", releaseCritical, 0)
	l.add("GetStringCritical", onString(getStringChars), 0)
	l.add("ReleaseStringCritical", nil, 0)
	l.add("NewWeakGlobalRef", newWeakGlobalRef, direct)
	l.add("DeleteWeakGlobalRef", deleteWeakGlobalRef, direct)
	l.add("ExceptionCheck", nil, 0)
	l.add("NewDirectByteBuffer", newDirectByteBuffer, givesObject)
	l.add("GetDirectBufferAddress", getDirectBufferAddress, 0)
	l.add("GetDirectBufferCapacity", getDirectBufferCapacity, 0)
	l.add("GetObjectRefType", getObjectRefType, direct)
	l.add("GetModule", onClass(getModule), givesObject)
	l.add("IsVirtualThread", isVirtualThread, 0)
	l.add("GetStringUTFLengthAsLong", onString(getStringUTFLengthAsLong), 0)
	return l
}
