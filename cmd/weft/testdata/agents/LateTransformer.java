/** Each run installs the transformer, and must be the one that loads the class. */
public class LateTransformer {
    public static void main(String[] args) throws Exception {
        Surgeon.tools.addTransformer(Surgeon.transformer("Surgeon$Late", file -> Surgeon.edit(file, "aaa", "new")));
        String before = Surgeon.Label.text();
        Surgeon.tools.redefineClasses(new java.lang.instrument.ClassDefinition(Surgeon.Label.class, Surgeon.edit(Surgeon.bytesOf("Surgeon$Label"), "aaa", "bbb")));
        Thread other = new Thread(Surgeon.Label::text);
        other.start();
        other.join();
        System.out.println(Surgeon.Late.text() + " " + before + " " + Surgeon.Label.text());
    }
}
