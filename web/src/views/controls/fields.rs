//! Form fields that keep what the visitor is doing while the page around them is drawn again.

use web_sys::HtmlSelectElement;
use yew::prelude::*;

/// The value of the field that an event happened in.
pub fn value_of(event: &web_sys::Event) -> String {
    let value = event.target().and_then(|field| js_sys::Reflect::get(&field, &"value".into()).ok());
    value.and_then(|value| value.as_string()).unwrap_or_default()
}

#[derive(PartialEq, Properties)]
pub struct FieldProps {
    pub label: AttrValue,
    pub value: String,
    /// Called on Enter, and when the focus leaves.
    pub onchange: Callback<String>,
    #[prop_or_default]
    pub hint: Option<AttrValue>,
}

/// A text field. It shows what is being typed until that is committed, and then `value` again.
#[component]
pub fn Field(FieldProps { label, value, onchange, hint }: &FieldProps) -> Html {
    let typed = use_state(|| None::<String>);
    let typing = typed.setter();
    let done = typed.setter();
    let onchange = onchange.clone();
    html! {
        <label class="field">
            <span>{ label }</span>
            <input
                value={typed.as_ref().unwrap_or(value).clone()}
                placeholder={hint}
                autocomplete="off"
                spellcheck="false"
                oninput={move |event: InputEvent| typing.set(Some(value_of(&event)))}
                onchange={move |event: Event| {
                    onchange.emit(value_of(&event).trim().into());
                    done.set(None);
                }}
            />
        </label>
    }
}

#[derive(PartialEq, Properties)]
pub struct SelectProps {
    pub label: AttrValue,
    pub value: String,
    /// Each value, and what it is called.
    pub options: Vec<(String, String)>,
    pub onchange: Callback<String>,
    /// Whether only a screen reader gets the label.
    #[prop_or_default]
    pub bare: bool,
}

/// A drop-down list.
#[component]
pub fn Select(SelectProps { label, value, options, onchange, bare }: &SelectProps) -> Html {
    let node = use_node_ref();
    // The value is set after each render, because a browser ignores `selected` once the visitor has chosen.
    let select = node.clone();
    let wanted = value.clone();
    use_effect(move || {
        if let Some(select) = select.cast::<HtmlSelectElement>()
            && select.value() != wanted
        {
            select.set_value(&wanted);
        }
    });
    html! {
        <label class={classes!("field", bare.then_some("bare"))}>
            <span class={classes!(bare.then_some("unseen"))}>{ label }</span>
            <select ref={node} aria-label={label} onchange={onchange.reform(|event: Event| value_of(&event))}>
                { for options.iter().map(|(value, name)| html! { <option value={value.clone()}>{ name }</option> }) }
            </select>
        </label>
    }
}
