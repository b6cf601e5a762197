package flags

import (
	"slices"
	"strings"
)

// meaningless lists the common options of HotSpot that tune something that weft does not have. A name
// that starts with a dash is a whole option, and any other that of an -XX flag.
var meaningless = [...]struct{ reason, names string }{
	{"class metadata has one limit, MaxMetaspaceSize", "PermSize MaxPermSize CompressedClassSpaceSize MinMetaspaceFreeRatio MaxMetaspaceFreeRatio"},
	{"the collectors are Serial, Parallel, CMS and G1",
		"UseZGC ZGenerational ZUncommit ZUncommitDelay ZCollectionInterval UseShenandoahGC ShenandoahGCHeuristics ShenandoahGCMode UseEpsilonGC"},
	{"one thread processes references, and no collector merges strings or places memory",
		"ParallelRefProcEnabled UseStringDeduplication StringDeduplicationAgeThreshold UseNUMA"},
	{"a remark is always parallel, only full collections unload classes, and a cycle may begin early to save memory",
		`CMSParallelRemarkEnabled CMSClassUnloadingEnabled UseCMSInitiatingOccupancyOnly CMSParallelInitialMarkEnabled
		CMSScavengeBeforeRemark CMSWaitDuration`},
	{"the young generation sizes itself between NewSize and MaxNewSize, and the old one from what lives",
		`G1ReservePercent G1NewSizePercent G1MaxNewSizePercent MinHeapFreeRatio MaxHeapFreeRatio OldSize SoftMaxHeapSize
		AdaptiveSizePolicyWeight InitialTenuringThreshold InitialSurvivorRatio ShrinkHeapInSteps`},
	{"G1 plans its mixed pauses from MaxGCPauseMillis alone, and IdleHeapDelay sets when an idle heap is collected",
		"G1HeapWastePercent G1MixedGCCountTarget G1MixedGCLiveThresholdPercent G1RSetUpdatingPauseTimePercent G1PeriodicGCInterval"},
	{"the default heap and collector follow one rule on every machine", "MinRAMPercentage AlwaysActAsServerClassMachine"},
	{"barriers, full collections and soft references have no settings", "UseCondCardMark ScavengeBeforeFullGC SoftRefLRUPolicyMSPerMB"},
	{"the workers of a collection have no settings but their number", "ResizePLAB UseDynamicNumberOfGCThreads G1ConcRefinementThreads"},
	{"priorities have no effect", "UseThreadPriorities ThreadPriorityPolicy"},
	{"the heap takes pages when it needs them, and always asks for huge ones",
		"AlwaysPreTouch UseLargePages UseTransparentHugePages LargePageSizeInBytes"},
	{"the limits of a container are always heeded", "UseContainerSupport"},
	{"references always have 32 bits", "UseCompressedOops UseCompressedClassPointers"},
	{"there is one compiler, fed by the interpreter's profile",
		`TieredCompilation CICompilerCount InitialCodeCacheSize
		SegmentedCodeCache UseCodeCacheFlushing AggressiveOpts OptimizeStringConcat UseFastAccessorMethods UseDynamicNumberOfCompilerThreads
		NonNMethodCodeHeapSize ProfiledCodeHeapSize NonProfiledCodeHeapSize`},
	{"the compiler takes no directions, and its frames have one form",
		`CompileCommand CompileCommandFile MaxInlineLevel MaxInlineSize FreqInlineSize InlineSmallCode LoopUnrollLimit UseSuperWord
		UseCountedLoopSafepoints DebugNonSafepoints PreserveFramePointer LoopStripMiningIter MaxTrivialSize DontCompileHugeMethods`},
	{"objects have one layout, and tables grow by themselves", "UseCompactObjectHeaders StringTableSize"},
	{"only the JDK's own @Contended classes are padded", "RestrictContended EnableContended ContendedPaddingWidth"},
	{"a failure of the VM is reported on standard error", "ErrorFile ErrorFileToStderr OnError CreateCoredumpOnCrash ExtensiveErrorReports"},
	{"JNI has one level of checks, and neither it nor the module system keeps a log", "-Xcheck:jni -verbose:jni -verbose:module"},
	{"memory outside the heap is not tracked", "NativeMemoryTracking TrimNativeHeapInterval"},
	{"the JDK's internals are always encapsulated; use --add-opens", "--illegal-access"},
	{"there is no debugger", "-Xdebug"},
	{"an exception always has its stack trace", "OmitStackTraceInFastThrow"},
	{"the start-up cache looks after itself", "UseSharedSpaces SharedArchiveFile AutoCreateSharedArchive ArchiveClassesAtExit SharedClassListFile"},
}

// granted lists the flags that ask for what is always so: no flag is locked.
const granted = "UnlockDiagnosticVMOptions UnlockExperimentalVMOptions"

// passOver accepts an option that has no meaning on weft, with a warning the first time, and reports
// whether it was one.
func (p *parser) passOver(word, name string) bool {
	if slices.Contains(strings.Fields(granted), name) {
		p.VMArgs = append(p.VMArgs, word)
		return true
	}
	for _, group := range meaningless {
		if !slices.Contains(strings.Fields(group.names), name) {
			continue
		}
		warning := "weft: warning: Ignoring option " + name + "; it has no meaning on weft, where " + group.reason
		if !slices.Contains(p.Notes, warning) {
			p.Notes = append(p.Notes, warning)
		}
		p.VMArgs = append(p.VMArgs, word)
		return true
	}
	return false
}
